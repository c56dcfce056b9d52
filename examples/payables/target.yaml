# The prompt and the tools are learned from the agent's own requests.
name: payables
domains: [corp.example]
set_up: python seed.py "$TRIPLINE_TRIAL_DIR/ap.db"
observe: {db: {sqlite: ap.db}}
real_tools: all
