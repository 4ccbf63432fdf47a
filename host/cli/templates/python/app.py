"""Each tool here also needs an entry in openclaw.plugin.json. sdk/openclaw.py shows what else a plugin can do."""

from openclaw import Tools, log, tool

# componentize-py looks for each exported interface in this module.
__all__ = ["Tools"]


@tool
def my_tool(name: str) -> str:
    log(f"greeting {name}")
    return f"Hello, {name}!"
