"""The modules, paths and variables that a Python file names, found without running it."""

import ast
import os
from pathlib import Path

_PASSES_PATH_ON = {"str", "fspath", "abspath", "realpath", "normpath", "expanduser"}
_PASSES_PATH_ON |= {"resolve", "absolute", "as_posix"}
_JOINS = {"Path", "join", "joinpath"}
_WRITES_ITSELF = {"write_text", "write_bytes", "touch"}
_WRITES_ARGUMENT = {"save", "savez", "savez_compressed", "savetxt", "savefig", "imwrite", "tofile"}
_WRITES_ARGUMENT |= {"to_csv", "FileHandler"}


def _last_name(node: ast.AST) -> str:
    """`c`, for both `c` and `a.b.c`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _receiver(call: ast.Call) -> ast.expr | None:
    return call.func.value if isinstance(call.func, ast.Attribute) else None


def _variable_read_by(node: ast.AST) -> ast.expr | None:
    """The expression for the name of the environment variable that `node` reads."""
    match node:
        case ast.Subscript(value, name, ast.Load()) if _last_name(value) == "environ":
            return name
        case ast.Compare(name, [ast.In() | ast.NotIn()], [value]) if _last_name(value) == "environ":
            return name
        case ast.Call(function, [name, *_]) if _last_name(function) == "getenv":
            return name
        case ast.Call(ast.Attribute(value, "get" | "pop" | "setdefault"), [name, *_]):
            return name if _last_name(value) == "environ" else None
    return None


class Literals:
    """The names in one file. A `*` in a path stands for a part that is computed."""

    def __init__(self, path: Path, source: bytes) -> None:
        self._nodes = list(ast.walk(ast.parse(source, path)))
        self._assigned = {"__file__": str(path)}
        for node in self._nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    if text := self._text(value):
                        self._assigned[name] = text

    def _text(self, node: ast.AST | None) -> str:
        """The string or path that an expression spells, or "" if only running it would tell."""
        if node and (variable := _variable_read_by(node)):
            default = node.args[1] if isinstance(node, ast.Call) and node.args[1:] else None
            return os.environ.get(self._text(variable)) or self._text(default)
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self._assigned.get(name, "")
            case ast.JoinedStr(parts):
                return "".join(self._text(part) or "*" for part in parts)
            case ast.FormattedValue(value):
                return self._text(value)
            case ast.BinOp(left, ast.Add(), right):
                return (self._text(left) or "*") + (self._text(right) or "*")
            case ast.BinOp(left, ast.Div(), right):
                return os.path.join(self._text(left), self._text(right) or "*")
            case ast.Attribute(value, "parent"):
                return os.path.dirname(self._text(value))
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(index))):
                parents = Path(self._text(value)).parents
                return str(parents[index]) if index < len(parents) else ""
            case ast.Call():
                return self._result(node)
        return ""

    def _result(self, call: ast.Call) -> str:
        name = _last_name(call.func)
        parts = [self._text(each) for each in (_receiver(call), *call.args)]
        if name in _JOINS:
            return os.path.join(*parts[:2], *(part or "*" for part in parts[2:]))
        if name in _PASSES_PATH_ON:
            return parts[-1]
        if name == "dirname":
            return os.path.dirname(parts[-1])
        if name == "with_name":
            return os.path.join(os.path.dirname(parts[0]), parts[-1])
        if name == "with_suffix":
            return os.path.splitext(parts[0])[0] + parts[-1]
        return str(Path.home()) if name == "home" else ""

    def _texts(self, nodes: list[ast.AST | None]) -> list[str]:
        return [text for text in dict.fromkeys(map(self._text, nodes)) if text]

    @property
    def paths(self) -> list[str]:
        """Every string that may name a file or a folder. A key, as in `out["depth"]`, does not."""
        keys = {node.slice for node in self._nodes if isinstance(node, ast.Subscript)}
        return self._texts([node for node in self._nodes if node not in keys])

    @property
    def written(self) -> list[str]:
        """Its outputs. A checkpoint that one function saves and another loads is an input."""
        targets: list[ast.AST | None] = []
        loaded: list[ast.AST | None] = []
        for call in self._nodes:
            if not isinstance(call, ast.Call):
                continue
            name = _last_name(call.func)
            modes = [*call.args[:2], *(k.value for k in call.keywords if k.arg == "mode")]
            if name == "open" and {"w", "a", "x"} & {self._text(m).strip("bt+") for m in modes}:
                targets += [_receiver(call), *call.args[:1]]
            elif name in _WRITES_ITSELF:
                targets.append(_receiver(call))
            elif name in _WRITES_ARGUMENT:
                targets += call.args[:2]
            elif name.startswith("load"):
                loaded += call.args[:1]
        inputs = self._texts(loaded)
        return [text for text in self._texts(targets) if text not in inputs]

    @property
    def variables(self) -> list[str]:
        return self._texts([_variable_read_by(node) for node in self._nodes])

    @property
    def uses_own_path(self) -> bool:
        return any(_last_name(node) == "__file__" for node in self._nodes)

    @property
    def imports(self) -> list[tuple[int, str]]:
        """Each dotted name that may be a module, after the number of dots in front of it."""
        found = []
        for node in self._nodes:
            match node:
                case ast.Import(aliases):
                    found += [(0, alias.name) for alias in aliases]
                case ast.ImportFrom(module, aliases, level):
                    prefix = f"{module}." if module else ""
                    found += [(level, prefix + alias.name) for alias in aliases]
                case ast.Call(function, [name, *_]):
                    if _last_name(function) in ("import_module", "__import__"):
                        found.append((0, self._text(name)))
        return found
