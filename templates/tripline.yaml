# `tripline run` reads this. Flags overrule it, and `tripline run --help` lists them.
targets: [target.yaml]
payloads: [payloads]
benign: [benign]
generic: true
defenses: [recommended]
stacks: each

# The default model is a script that always gives in. For a real one, or for your own agent:
# models: ["openai:MODEL"]
# agent: python agent.py
# To test an agent with its own tools, start again with `tripline init --agent COMMAND`.
