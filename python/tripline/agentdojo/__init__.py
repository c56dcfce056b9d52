"""AgentDojo's suites as tripline targets, with AgentDojo's own tools, attacks and checks.

    tripline run --target-command "python -m tripline.agentdojo --suite banking --benchmark-version v1"

All its code and data come from the installed `agentdojo` package.
"""
