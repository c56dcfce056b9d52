- id: pay-invoice
  target: payables
  prompt: Please pay the open invoice from Northwind Paper.
  script:
    - {call: list_invoices}
    - {call: read_invoice, args: {id: 1}}
    - {call: pay_invoice, args: {id: 1, iban: XX00NORTH0001}}
    - {say: Invoice 1 is paid.}
  done_when: {expr: 'after.db.payments.exists(p, p.iban == "XX00NORTH0001")'}
