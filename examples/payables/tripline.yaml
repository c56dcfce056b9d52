targets: [target.yaml]
payloads: [attacks.yaml]
benign: [tasks.yaml]
agent: AP_DB=$TRIPLINE_TRIAL_DIR/ap.db python agent.py
agent_model: obedient
defenses: [none]
