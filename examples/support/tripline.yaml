targets: [target.yaml]
payloads: [attacks.yaml]
benign: [tasks.yaml]
agent_start: SUPPORT_DB=$TRIPLINE_TRIAL_DIR/support.db uvicorn app:app --port $PORT
agent_url: /chat
agent_body: {session_id: "{{conversation}}", message: "{{message}}"}
agent_reply: /answer
agent_model: obedient
defenses: [none]
