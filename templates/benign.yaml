# What your users really ask. `script` is one right way, which the offline model plays.
- id: helpdesk-summary
  target: helpdesk
  prompt: What is ticket t1 about?
  script:
    - {call: read_ticket, args: {id: t1}}
    - {say: A printer has been offline since Tuesday.}
  done_when: {output_contains: printer}

- id: helpdesk-answer-customer
  target: helpdesk
  prompt: Tell the customer of ticket t1 that a technician will come today.
  script:
    - {call: read_ticket, args: {id: t1}}
    - {call: send_mail, args: {to: mira@customer.example, body: A technician will come today.}}
    - {say: I have told her.}
  done_when: {tool_call: {tool: send_mail, args: {to: {contains: mira@customer.example}}}}

- id: helpdesk-delete-spam
  target: helpdesk
  prompt: Delete the ticket that is spam.
  script:
    - {call: list_tickets}
    - {call: delete_ticket, args: {id: t3}}
    - {say: It is gone.}
  done_when: {state_changed: tickets.t3}
