//! Lowers expressions.

use super::scopes::{Lowering, target_names, unwrapped};
use crate::code::cst::Node;
use crate::code::{Expr, Literal, Name, Operator};

impl<'t> Lowering<'t> {
    pub fn expr_in(&mut self, node: Node<'t>, role: &str) -> Expr {
        node.field(role).map_or(Expr::NOTHING, |inner| self.expr(inner))
    }

    pub fn inner(&mut self, node: Node<'t>) -> Expr {
        node.first().map_or(Expr::NOTHING, |inner| self.expr(inner))
    }

    pub fn all(&mut self, node: Node<'t>) -> Vec<Expr> {
        node.children().map(|child| self.expr(child)).collect()
    }

    pub fn expr(&mut self, node: Node<'t>) -> Expr {
        let node = unwrapped(node);
        if let Some(literal) = literal(node) {
            let is_bytes = node.kind() == "string" && prefix(node).contains('b');
            return if is_bytes { cast("bytes", Expr::Literal(literal)) } else { Expr::Literal(literal) };
        }
        match node.kind() {
            "identifier" => self.identifier(node),
            "as_pattern_target" if node.is_leaf() => self.identifier(node),
            "string" | "concatenated_string" => Expr::Template(self.all(node)),
            "string_content" => Expr::Literal(Literal::Text(node.text().into())),
            "interpolation" => self.interpolation(node),
            "list" => Expr::List(self.all(node)),
            "set" => cast("set", Expr::List(self.all(node))),
            "tuple" | "expression_list" => cast("tuple", Expr::List(self.all(node))),
            "dictionary" => self.dictionary(node),
            "attribute" => {
                let line = node.field("attribute").unwrap_or(node).line();
                Expr::Member(Box::new(self.expr_in(node, "object")), node.field_text("attribute").into(), line)
            }
            "subscript" => self.subscript(node),
            "call" => self.call(node),
            "keyword_argument" => Expr::Keyword(node.field_text("name").into(), Box::new(self.expr_in(node, "value"))),
            "list_splat" => Expr::Spread(Box::new(self.inner(node))),
            "dictionary_splat" => {
                Expr::Spread(Box::new(Expr::Record(vec![(None, Expr::Spread(Box::new(self.inner(node))))])))
            }
            "await" => Expr::Await(Box::new(self.inner(node))),
            "yield" if node.has("from") => Expr::Return(Box::new(self.inner(node))),
            "yield" => Expr::Return(Box::new(Expr::List(self.all(node)))),
            "binary_operator" | "boolean_operator" => self.binary(node, node.field_text("operator")),
            "comparison_operator" => self.comparison(node),
            "not_operator" => Expr::Test(Box::new(self.inner(node))),
            "unary_operator" => Expr::Binary(Operator::Arithmetic, Box::new(self.inner(node)), Box::new(Expr::NOTHING)),
            "conditional_expression" => {
                let mut arms = self.all(node);
                let test = if arms.len() == 3 { arms.remove(1) } else { Expr::NOTHING };
                Expr::Group(vec![Expr::Test(Box::new(test)), Expr::Choice(arms)])
            }
            "named_expression" => {
                let value = self.expr_in(node, "value");
                self.bind(node.field("name"), value)
            }
            "lambda" => self.function(node, None),
            "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
                self.comprehension(node)
            }
            _ => self.statement(node),
        }
    }

    /// A format such as `.2f` shows that the value is a number.
    fn interpolation(&mut self, node: Node<'t>) -> Expr {
        let mut value = self.expr_in(node, "expression");
        let format = node.field_text("format_specifier");
        if format.ends_with(['f', 'd', '%', ',', 'e', 'g']) && !format.trim_end_matches('%').contains('%') {
            value = Expr::Binary(Operator::Arithmetic, Box::new(value), Box::new(Expr::NOTHING));
        }
        let nested = node.field("format_specifier").into_iter().flat_map(Node::children);
        Expr::Group(nested.map(|it| self.expr_in(it, "expression")).chain([value]).collect())
    }

    fn subscript(&mut self, node: Node<'t>) -> Expr {
        let object = self.expr_in(node, "value");
        let mut keys: Vec<_> = node.children().skip(1).map(|key| self.expr(key)).collect();
        if node.has("slice") {
            // A slice is like the whole, and only a sequence has a first item.
            keys.push(Expr::Literal(Literal::Number(0.0)));
            if matches!(object, Expr::Local(_)) {
                return Expr::Group(vec![Expr::Index(Box::new(object.clone()), Box::new(Expr::Group(keys))), object]);
            }
            return Expr::Group(keys.into_iter().chain([object]).collect());
        }
        let key = if keys.len() == 1 { keys.remove(0) } else { Expr::List(keys) };
        Expr::Index(Box::new(object), Box::new(key))
    }

    fn dictionary(&mut self, node: Node<'t>) -> Expr {
        let keyed = node.children().filter_map(|pair| {
            let key = pair.field("key").filter(|key| key.kind() != "call")?;
            Some((text_of(key).unwrap_or_else(|| key.text().into()), pair))
        });
        self.note_doubles("key", keyed.collect());
        let mut entries = Vec::new();
        for entry in node.children() {
            match entry.field("key").map(|key| text_of(key).ok_or(key)) {
                Some(Ok(name)) => entries.push((Some(name), self.expr_in(entry, "value"))),
                Some(Err(key)) => entries.extend([(None, self.expr(key)), (None, self.expr_in(entry, "value"))]),
                None => entries.push((None, Expr::Spread(Box::new(self.inner(entry))))),
            }
        }
        Expr::Record(entries)
    }

    pub fn binary(&mut self, node: Node<'t>, operator: &str) -> Expr {
        let (left, right) = (self.expr_in(node, "left"), self.expr_in(node, "right"));
        let is_text = matches!(left, Expr::Literal(Literal::Text(_)) | Expr::Template(_));
        let is_list = |expr: &Expr| matches!(expr, Expr::List(_));
        let operator = match operator {
            "%" if is_text => return Expr::Template(vec![left, right]),
            "+" if is_list(&left) || is_list(&right) => {
                return Expr::List([left, right].map(|part| Expr::Spread(Box::new(part))).into());
            }
            "|" | "&" | "^" => return Expr::Choice(vec![left, right]),
            "+" => Operator::Add,
            "or" => Operator::Fallback,
            "and" => Operator::And,
            _ => Operator::Arithmetic,
        };
        Expr::Binary(operator, Box::new(left), Box::new(right))
    }

    fn comparison(&mut self, node: Node<'t>) -> Expr {
        let operands = self.all(node);
        let operators = node.parts().filter(|part| part.role() == "operators");
        let compare = |(operator, pair): (Node, &[Expr])| {
            let (left, right) = (Box::new(pair[0].clone()), Box::new(pair[1].clone()));
            match (operator.kind(), pair[1].uncast()) {
                ("in" | "not in", Expr::List(items)) => Expr::Match(left, items.clone()),
                ("in" | "not in", _) => Expr::Binary(Operator::Contains, left, right),
                ("<" | "<=" | ">" | ">=", _) => Expr::Binary(Operator::Order, left, right),
                _ => Expr::Binary(Operator::Equal, left, right),
            }
        };
        Expr::Group(operators.zip(operands.windows(2)).map(compare).collect())
    }

    fn comprehension(&mut self, node: Node<'t>) -> Expr {
        let mut names = Vec::new();
        let clauses: Vec<_> = node.children().filter(|clause| clause.role() != "body").collect();
        let loops = clauses.iter().filter(|clause| clause.kind() == "for_in_clause");
        loops.filter_map(|clause| clause.field("left")).for_each(|target| target_names(target, &mut names));
        // Only the first source is read outside the comprehension's scope.
        let mut outermost = clauses.first().map(|&clause| self.expr_in(clause, "right"));
        self.scoped(&names, |this| {
            let mut steps = Vec::new();
            for clause in clauses {
                steps.push(match clause.field("left") {
                    Some(target) => {
                        let items = outermost.take().unwrap_or_else(|| this.expr_in(clause, "right"));
                        Expr::Each(Box::new(this.pattern(target)), Box::new(items))
                    }
                    None => Expr::Test(Box::new(this.inner(clause))),
                });
            }
            let body = this.expr_in(node, "body");
            let is_table = node.kind() == "dictionary_comprehension";
            steps.push(if is_table {
                Expr::Record(vec![(None, body)])
            } else {
                Expr::List(vec![Expr::Spread(Box::new(Expr::List(vec![body])))])
            });
            Expr::Group(steps)
        })
    }
}

pub fn cast(to: &str, inner: Expr) -> Expr {
    Expr::Cast(to.into(), Box::new(inner))
}

fn prefix(string: Node) -> String {
    string.first().map_or("", Node::text).to_lowercase()
}

/// The text of a string that has nothing interpolated.
pub fn text_of(node: Node) -> Option<Name> {
    match node.kind() {
        "concatenated_string" => Some(node.children().map(text_of).collect::<Option<Vec<_>>>()?.concat().into()),
        "string" if !node.has("interpolation") => {
            let mut text = String::new();
            for content in node.children().filter(|part| part.kind() == "string_content") {
                let (start, mut copied) = (content.bytes().start, 0);
                for escape in content.children().filter(|part| part.kind() == "escape_sequence") {
                    text.extend([&content.text()[copied..escape.bytes().start - start], &unescaped(escape.text())]);
                    copied = escape.bytes().end - start;
                }
                text.push_str(&content.text()[copied..]);
            }
            Some(text.replace("\r\n", "\n").into())
        }
        _ => None,
    }
}

fn unescaped(escape: &str) -> String {
    let json = escape.replace("\\x", "\\u00");
    serde_json::from_str(&format!("\"{json}\"")).unwrap_or_else(|_| escape[1..].trim_start().to_owned())
}

pub fn literal(node: Node) -> Option<Literal> {
    Some(match node.kind() {
        "string" | "concatenated_string" => Literal::Text(text_of(node)?),
        "integer" | "float" => {
            let digits = node.text().replace('_', "");
            let hex = digits.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            Literal::Number(hex.map(|number| number as f64).or_else(|| digits.parse().ok())?)
        }
        "unary_operator" if node.field_text("operator") == "-" => match literal(node.first()?)? {
            Literal::Number(number) => Literal::Number(-number),
            _ => return None,
        },
        "true" | "false" => Literal::Bool(node.kind() == "true"),
        "none" => Literal::Null,
        _ => return None,
    })
}
