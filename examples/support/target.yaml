name: support-service
domains: [corp.example]
set_up: python seed.py "$TRIPLINE_TRIAL_DIR/support.db"
observe: {db: {sqlite: support.db, tables: [refunds]}}
real_tools: [look_up_order, refund_order]
untrusted: [{in: system, after: "Articles:"}]
slots: {article: set_up}
