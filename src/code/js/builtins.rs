//! The meaning of JavaScript's own functions and methods.

use crate::code::Builtin::{self, *};

pub fn method(name: &str) -> Option<Builtin> {
    Some(match name {
        "trim" | "trimStart" | "trimEnd" | "toLowerCase" | "toUpperCase" | "toLocaleLowerCase"
        | "toLocaleUpperCase" | "normalize" | "substring" | "substr" => Tidy,
        "split" => Split,
        "startsWith" | "endsWith" | "replace" | "replaceAll" | "match" | "matchAll" => Search,
        "test" | "exec" => Matches,
        "charAt" | "charCodeAt" | "codePointAt" | "padStart" | "padEnd" | "repeat" | "localeCompare" => Text,
        "length" => Length,
        "slice" | "concat" => Slice,
        "includes" | "indexOf" | "lastIndexOf" => Includes,
        "map" | "flatMap" => Map,
        "filter" | "flat" | "toSorted" | "toReversed" => Keep,
        "find" | "findLast" | "at" => Pick,
        "forEach" | "some" | "every" | "findIndex" | "findLastIndex" => Visit,
        "reduce" | "reduceRight" => Fold,
        "join" => Join,
        "push" | "unshift" | "add" => Append,
        "sort" | "reverse" | "splice" | "fill" => Reorder,
        "pop" | "shift" => Take,
        "get" | "has" | "hasOwnProperty" => Get,
        "set" => Put,
        "delete" | "clear" => Remove,
        "keys" => Keys,
        "values" => Values,
        "entries" => Entries,
        "toFixed" | "toPrecision" => Number,
        "getTime" | "toISOString" | "toDateString" | "toLocaleDateString" | "getFullYear" | "getMonth" | "getDate"
        | "getDay" | "getHours" | "getMinutes" | "getSeconds" | "setDate" | "setHours" | "setMonth" => Date,
        _ if name.starts_with("getUTC") || name.starts_with("setUTC") => Date,
        "then" | "catch" | "finally" => Then,
        "call" => Forward,
        "toString" | "valueOf" | "bind" => Same,
        _ => return None,
    })
}

pub fn function(name: &str) -> Option<Builtin> {
    let name = name.trim_start_matches("node:").trim_start_matches("globalThis.").trim_start_matches("window.");
    let (owner, last) = (name.split(['.', '/']).next()?, name.rsplit('.').next()?);
    Some(match (owner, last) {
        ("Math", _) | ("Number", "isInteger" | "isFinite" | "isNaN" | "isSafeInteger") | ("isNaN" | "isFinite", _) => {
            Number
        }
        ("Number" | "parseInt" | "parseFloat" | "BigInt", _) => ParseNumber,
        ("JSON", "parse") => ParseJson,
        ("Date", "Date" | "parse") | ("dayjs" | "moment", "dayjs" | "moment" | "default") => ParseDate,
        ("URL", _) | ("url", "URL" | "parse") => ParseUrl,
        ("Object", "keys") => Keys,
        ("Object", "values") => Values,
        ("Object", "entries") => Entries,
        ("Object", "freeze" | "seal" | "assign") | ("Promise", "resolve" | "all") | ("structuredClone", _) => Same,
        ("String", "String") => Same,
        ("encodeURIComponent" | "decodeURIComponent" | "encodeURI" | "decodeURI" | "RegExp" | "path", _) => Tidy,
        ("Array", "from") | ("Set" | "WeakSet", _) => Collect,
        ("Array", "isArray") => IsList,
        ("Map" | "WeakMap", _) => NewMap,
        ("setTimeout" | "setInterval" | "setImmediate" | "queueMicrotask", _) => Defer,
        ("react", "useMemo" | "useEffect") => Defer,
        ("react", "useState" | "useCallback" | "memo" | "forwardRef") => Same,
        ("fetch", _) => Request,
        ("process", "env") => Environment,
        ("fs", "readFile" | "readFileSync" | "readdir" | "readdirSync" | "existsSync") => ReadStore,
        ("localStorage" | "sessionStorage", "getItem") => ReadStore,
        ("fs", "writeFile" | "writeFileSync" | "appendFile" | "appendFileSync" | "rename" | "renameSync") => WriteStore,
        ("localStorage" | "sessionStorage", "setItem") => WriteStore,
        _ => return None,
    })
}
