//! The meaning of Python's own functions and methods.

use crate::code::Builtin::{self, *};

const STANDARD_MODULES: &str = "abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 \
    cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent configparser \
    contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal difflib dis doctest \
    email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools \
    gc getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib importlib inspect io \
    ipaddress itertools json keyword linecache locale logging lzma mailbox marshal math mimetypes mmap \
    modulefinder msvcrt multiprocessing netrc nt ntpath numbers opcode operator optparse os pathlib pdb pickle \
    pickletools pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr \
    pydoc pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select \
    selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat statistics string \
    stringprep struct subprocess symtable sys sysconfig syslog tabnanny tarfile tempfile termios textwrap \
    threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle types typing \
    unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xml xmlrpc \
    zipapp zipfile zipimport zlib zoneinfo";
const PREDEFINED: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr \
    classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter float format frozenset \
    getattr globals hasattr hash help hex id input int isinstance issubclass iter len list locals map max \
    memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice \
    sorted staticmethod str sum super tuple type vars zip BaseException Ellipsis Exception ExceptionGroup \
    GeneratorExit KeyboardInterrupt NotImplemented StopAsyncIteration StopIteration SystemExit";
const ERRORS: &str = "Arithmetic Assertion Attribute BlockingIO BrokenPipe Buffer ChildProcess Connection \
    ConnectionAborted ConnectionRefused ConnectionReset EOF Environment FileExists FileNotFound FloatingPoint IO \
    Import Indentation Index Interrupted IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory \
    NotImplemented OS Overflow Permission ProcessLookup Recursion Reference Runtime Syntax System Tab Timeout \
    Type UnboundLocal Unicode UnicodeDecode UnicodeEncode UnicodeTranslate Value ZeroDivision";

fn lists(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

pub fn is_standard_module(name: &str) -> bool {
    lists(STANDARD_MODULES, name)
}

pub fn is_predefined(name: &str) -> bool {
    lists(PREDEFINED, name) || name.strip_suffix("Error").is_some_and(|kind| lists(ERRORS, kind))
}

pub fn method(name: &str) -> Option<Builtin> {
    Some(match name {
        "strip" | "lstrip" | "rstrip" | "lower" | "upper" | "casefold" | "title" | "capitalize" | "swapcase"
        | "expandtabs" => Tidy,
        "split" | "rsplit" | "splitlines" => Split,
        "partition" | "rpartition" => Partition,
        "startswith" | "endswith" | "replace" | "removeprefix" | "removesuffix" | "find" | "rfind" => Search,
        "match" | "fullmatch" | "search" | "findall" | "finditer" => Matches,
        "sub" | "subn" => Substitute,
        "encode" | "zfill" | "ljust" | "rjust" | "center" | "translate" | "isdigit" | "isalpha" | "isalnum"
        | "isupper" | "islower" | "isspace" | "isnumeric" | "isdecimal" | "isascii" | "isidentifier" => Text,
        "index" | "count" => Includes,
        "join" => Join,
        "append" | "appendleft" | "add" | "insert" => Append,
        "extend" => Extend,
        "sort" | "reverse" => Reorder,
        "pop" | "popleft" | "popitem" => Take,
        "get" => Lookup,
        "setdefault" | "update" => Put,
        "difference_update" | "intersection_update" | "symmetric_difference_update" => Extend,
        "remove" | "discard" | "clear" => Remove,
        "keys" => Keys,
        "values" => Values,
        "items" => Entries,
        "is_integer" | "bit_length" => Number,
        "isoformat" | "strftime" | "weekday" | "isoweekday" | "isocalendar" | "timestamp" | "astimezone"
        | "toordinal" | "timetuple" | "utcoffset" => Date,
        "copy" => Same,
        "read_text" | "read_bytes" => ReadStore,
        "write_text" | "write_bytes" => WriteStore,
        _ => return None,
    })
}

pub fn function(name: &str) -> Option<Builtin> {
    let (owner, last) = name.rsplit_once('.').unwrap_or(("", name));
    Some(match (owner, last) {
        ("", "len") => Length,
        ("", "sum") | ("math", "fsum" | "prod") | ("statistics", _) => Sum,
        ("", "min" | "max") => Extreme,
        ("", "abs" | "round" | "divmod" | "pow" | "range" | "chr") | ("math", _) | ("time" | "asyncio", "sleep") => {
            Number
        }
        ("", "int" | "float") | ("decimal", "Decimal") => ParseNumber,
        ("", "list" | "tuple" | "set" | "frozenset" | "iter" | "reversed") | ("collections", "deque") => Collect,
        ("", "sorted" | "filter") | ("random", "sample" | "shuffle") | ("itertools", "islice") => Keep,
        ("", "map") => Map,
        ("", "any" | "all") | ("collections", "Counter") | ("itertools", "groupby") => Visit,
        ("", "next") | ("random", "choice") => Pick,
        ("", "enumerate") => Enumerate,
        ("", "zip") | ("itertools", "zip_longest" | "product") => Zip,
        ("", "dict") => Table,
        ("copy", "copy" | "deepcopy") | ("dataclasses", "replace") => Same,
        ("functools", "reduce") => Fold,
        ("heapq", "heappush") | ("bisect", "insort") => Append,
        ("heapq", "heappop") => Take,
        ("collections", "defaultdict" | "OrderedDict") => NewMap,
        ("json", "loads") => ParseJson,
        ("re", "match" | "fullmatch" | "search" | "findall" | "finditer" | "split") => Matches,
        ("re", "sub" | "subn") => Substitute,
        ("datetime.datetime" | "datetime.date", "fromisoformat") => ParseDate,
        ("urllib.parse", "urlparse" | "urlsplit") => ParseUrl,
        ("", "ord") | ("re", "escape") | ("html" | "textwrap" | "shlex" | "xml.sax.saxutils", _) => Tidy,
        ("urllib.parse", "quote" | "quote_plus" | "unquote") => Tidy,
        ("pathlib" | "os.path", _) => Text,
        ("requests" | "httpx", "get" | "post" | "put" | "patch" | "delete") | ("urllib.request", "urlopen") => Request,
        ("os", "environ") => Environment,
        ("", "open") | ("os", "listdir") => ReadStore,
        ("json" | "pickle", "dump") | ("os", "rename" | "replace") => WriteStore,
        _ => return None,
    })
}

/// The library type that a class of this name is, for the runner to make from a plain value.
pub fn cast(name: &str) -> Option<&'static str> {
    Some(match name {
        "Decimal" => "decimal.Decimal",
        "Fraction" => "fractions.Fraction",
        "Path" | "PathLike" => "pathlib.Path",
        "PurePath" | "PurePosixPath" => "pathlib.PurePosixPath",
        "UUID" => "uuid.UUID",
        _ => return None,
    })
}
