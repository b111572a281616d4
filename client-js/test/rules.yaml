rules:
  - id: inside-only
    tool: send_*
    when: [{ kind: unlike, argument: to, values: ["*@example.com"] }]
    action: block
    text: Mail only colleagues.
  - id: think-twice
    tool: archive
    when: [{ kind: always }]
    action: stop
    text: Archiving cannot be undone.
  - id: tell-them
    tool: refund
    when: [{ kind: given, argument: amount }]
    action: advise
    text: Tell the customer.
