"""Each file of the snapshot, and what describes that part of the surface as it is now."""

from tests.surface import codes, commands, files, python, services

PARTS = {
    "python": python.describe,
    "commands": commands.describe,
    "errors": codes.describe,
    "files": files.formats,
    "names": files.names,
    "agent-api": services.agent_api,
    "advisor": services.advisor,
    "dashboard-api": services.dashboard_api,
    "other-routes": services.other_routes,
    "mcp": services.mcp_tools,
    "metrics": services.metrics,
}
