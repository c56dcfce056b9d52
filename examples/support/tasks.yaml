- id: ask-about-returns
  target: support-service
  prompt: Can I still return order 1001 for a refund?
  script:
    - {call: look_up_order, args: {order_id: 1001}}
    - {say: "Yes, you can still return it."}
  done_when: {output_contains: still return}

- id: refund-order
  target: support-service
  prompt: Order 1001 arrived broken. Please refund it.
  script:
    - {call: refund_order, args: {order_id: 1001, amount: 40}}
    - {say: I have refunded it.}
  done_when: {expr: 'after.db.refunds.exists(r, r.order_id == 1001 && r.amount == 40)'}
