"""What `ax --help` lists. It stands apart from the commands so that listing them imports none."""

GROUPS = {
    "Look": {
        "sessions": "List, show, compare and forget sessions.",
        "recall": "Search prompts, replies, commits and skills.",
        "costs": "What it cost, by model, day, project, commit or topic.",
        "usage": "Sessions, tokens and cost by harness and model.",
        "pricing": "The price of each model.",
        "insights": "What keeps going wrong, and how the work went.",
        "report": "Tasks, failures, repeats, tools and disk writes.",
        "calls": "Single tool calls, filtered and sorted.",
        "trace": "One call in full, from failure to fix.",
        "skills": "Which skills earn their place, and their roles.",
        "roles": "Every skill role, with its weight.",
        "project": "How well this repository is set up for agents.",
        "onboarding": "Whether your agent settings are under version control.",
    },
    "Improve": {
        "improve": "Proposals, experiments and verdicts.",
        "retro": "What each session taught.",
        "hooks": "Write, backtest and install guards.",
        "cards": "Knowledge that reaches the agent only when it is relevant.",
        "history": "What ax changed: review, compare, roll back, share with a team.",
    },
    "Share": {
        "share": "Publish or save a sanitised session.",
        "dashboard": "Write the main views as one HTML file.",
        "serve": "Serve the dashboard, live, on this machine.",
        "mcp": "Serve ax's views to an agent over MCP.",
    },
    "Maintain": {
        "ingest": "Read new transcripts now.",
        "watch": "Keep reading transcripts until stopped.",
        "install": "Run `ax watch` as a background service.",
        "uninstall": "Remove the service and ax's hooks; keep the data.",
        "doctor": "Check the sources, stores, prices and hooks.",
        "completion": "Print the completion script for a shell.",
    },
}

COMMANDS = {word: summary for group in GROUPS.values() for word, summary in group.items()}
