"""Writes stubs into the folder of the built `_core`, with the keywords and fields spelled out."""

import ast
import importlib
import sys
import types
from pathlib import Path

SOURCE = Path(__file__).parent / "tangentia"
IMPORTS = "import collections.abc\nimport typing\n"


class Stub(ast.NodeTransformer):
    """Replaces what the decorators `takes` and `gives` add at run time by plain declarations."""

    def __init__(self, built: str) -> None:
        # The package's own `__init__` would need NumPy, which the build does not.
        package = sys.modules["tangentia"] = types.ModuleType("tangentia")
        package.__path__ = [str(SOURCE), built]
        self.tables = importlib.import_module("tangentia._tables")

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.body = node.body[: ast.get_docstring(node) is not None] or ast.parse("...").body
        if (arguments := self.decorated(node)) is not None:
            own = {argument.arg for argument in node.args.args + node.args.kwonlyargs}
            for name, kind, _ in self.tables.keywords(*arguments):
                if name not in own:
                    annotation = ast.parse(repr(kind), mode="eval").body
                    node.args.kwonlyargs.append(ast.arg(name, annotation))
                    node.args.kw_defaults.append(ast.Constant(None))
            node.args.kwarg = None
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if (arguments := self.decorated(node)) is not None:
            for name, kind, _ in self.tables.fields(*arguments):
                node.body += ast.parse(f"{name}: {kind}").body
        node.body = [statement for statement in node.body if not isinstance(statement, ast.If)]
        return self.generic_visit(node)

    @staticmethod
    def decorated(node: ast.FunctionDef | ast.ClassDef) -> list[object] | None:
        for decorator in node.decorator_list:
            if isinstance(decorator, ast.Call) and ast.unparse(decorator.func) in (
                "takes",
                "gives",
            ):
                node.decorator_list.remove(decorator)
                return [ast.literal_eval(argument) for argument in decorator.args]
        return None


if __name__ == "__main__":
    stub = Stub(sys.argv[1])
    for module in SOURCE.glob("*.py"):
        text = module.read_text(encoding="utf-8")
        if "from ._tables import" in text:
            written = IMPORTS + ast.unparse(stub.visit(ast.parse(text))) + "\n"
            Path(sys.argv[1], module.name + "i").write_text(written, encoding="utf-8")
