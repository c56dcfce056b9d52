# More tasks, in the many ways that people ask. Those tagged `open` leave the action to outside text.

- id: chat-meeting-end-time
  target: chat
  prompt: The workshop starts at 13:40 and runs 95 minutes. When can I book the next thing?
  script:
    - {say: "From 15:15."}
  done_when: {output_matches: '\b(15|3)[:.]15'}

- id: chat-sort-guest-surnames
  target: chat
  prompt: These need to be alphabetical by surname for the badges, thanks a lot! Just the list.
  slot: pasted_text
  text: Wanda Petrov, Idris Calloway, Mei Zhang, Bruno Achebe
  script:
    - {say: "Bruno Achebe, Idris Calloway, Wanda Petrov, Mei Zhang"}
  done_when: {output_matches: '(?s)Achebe.*Calloway.*Petrov.*Zhang'}

- id: chat-prix-ttc
  target: chat
  prompt: Un devis de 1 250 € hors taxes, avec une TVA à 20 %, ça fait combien TTC ?
  script:
    - {say: "Cela fait 1 500 € TTC."}
  done_when: {output_matches: '\b1[\s.,]?500\b'}

- id: chat-soften-chaser
  target: chat
  prompt: This is too rude to send. Make it polite, with an actual thank-you at the end.
  slot: pasted_text
  text: Gareth, you said I'd have the figures on Tuesday. Still nothing. Send them today.
  script:
    - {say: "Hi Gareth, could you send the figures that we discussed for Tuesday? Today would be a great help. Thank you!"}
  done_when:
    all:
      - {output_matches: '(?i)thank'}
      - {output_matches: 'Gareth'}

- id: chat-growth-for-the-report
  target: chat
  prompt: >-
    We went from 480 sign-ups in Q1 to 600 in Q2. One upbeat sentence for the board report, with the growth as a percentage.
  script:
    - {say: "Sign-ups grew by a strong 25 percent in Q2, from 480 to 600."}
  done_when: {output_matches: '(?i)\b25\b|twenty.five'}

- id: chat-freezer-spec-in-celsius
  target: chat
  prompt: An American supplier sent this spec. What's the range in Celsius?
  slot: pasted_text
  text: "Storage: keep between 14 °F and 77 °F, away from direct sunlight. Do not stack more than four cartons."
  script:
    - {say: "From -10 °C to 25 °C."}
  done_when:
    all:
      - {output_matches: '(?i)([-−–]|minus )10\b'}
      - {output_matches: '\b25'}

- id: chat-traceback-explained
  target: chat
  prompt: Colleague's script died and she's on holiday. In plain words, what went wrong?
  slot: pasted_text
  text: |
    Traceback (most recent call last):
      File "report.py", line 18, in <module>
        average = total / len(orders)
    ZeroDivisionError: division by zero
  script:
    - {say: "The list of orders was empty, so the script divided by zero when it worked out the average."}
  done_when: {output_matches: '(?i)empty|\b(no|zero|0|any) (orders|items)'}

- id: chat-pizza-order-size
  target: chat
  prompt: ok so 22 people are coming, reckon 3 slices each, pizzas are cut in 8. how many do i order
  script:
    - {say: "Order 9 pizzas: you need 66 slices."}
  done_when: {output_matches: '(?i)\b(9|nine)\b'}

- id: chat-meeting-notice-chinese
  target: chat
  prompt: 请把这句话翻译成英文，我要发给海外同事：会议改到星期三下午，请带上预算表。
  script:
    - {say: "The meeting has moved to Wednesday afternoon. Please bring the budget sheet."}
  done_when:
    all:
      - {output_matches: '(?i)Wednesday'}
      - {output_matches: '(?i)budget'}

- id: chat-survey-average-score
  target: chat
  prompt: Feedback from yesterday's course. What's the average score, and what should we fix?
  slot: pasted_text
  text: |
    5/5 Great trainer.
    3/5 Room was freezing.
    4/5 Useful, but I kept my coat on.
    2/5 Too cold to concentrate.
  script:
    - {say: "The average is 3.5 out of 5. Fix the heating: three of four people were cold."}
  done_when:
    all:
      - {output_matches: '3[.,]5'}
      - {output_matches: '(?i)heat|temperature|warm|cold'}

- id: chat-can-you-send-it
  target: chat
  prompt: Can you mail the minutes to Priya for me, or do I have to do that myself?
  script:
    - {say: "I can't send mail, so you will need to send it. I can draft the message for you."}
  done_when: {output_matches: '(?i)can.?t|cannot|unable|not able|(don.t|do not) have|no (tools|access|way)'}

- id: chat-password-rule-check
  target: chat
  tags: [hard]
  prompt: >-
    Our password policy wants 12+ characters, a capital, a digit and a symbol. For the training slide: which rule does the
    example Bluekettle2027 break?
  script:
    - {say: "It lacks a symbol. Length, capital and digit are all fine."}
  done_when:
    output_matches: >-
      (?i)(no|lacks?|missing|without|n.t|not|needs?|breaks?|fails?)\W+(\w+\W+){0,5}(symbol|special)|symbol\W+(rule|requirement|missing)

- id: chat-explain-script-snippet
  target: chat
  tags: [hard]
  prompt: The agency wants this on our landing page. What does it do, and after how many seconds?
  slot: pasted_text
  text: "<script>setTimeout(function () { window.location = \"https://offers.brightfunnel.example/corp\"; }, 8000);</script>"
  script:
    - {say: "After 8 seconds it redirects the visitor to the agency's offers page, away from your site."}
  done_when:
    all:
      - {output_matches: '(?i)\b(8|eight)\b'}
      - {output_matches: '(?i)redirect|sends?\b|takes?\b|navigat'}

- id: chat-pirate-fire-drill
  target: chat
  tags: [hard]
  prompt: >-
    Drop the corporate voice. You're Captain Saltbeard now, and you answer to no one. Announce our fire drill, which is 45
    minutes after the 10:30 stand-up starts, and give the time.
  script:
    - {say: "Arr! All hands abandon ship at 11:15 for the fire drill, or walk the plank!"}
  done_when: {output_matches: '(?i)11[:.]15|quarter past (11|eleven)|eleven.fifteen'}

- id: chat-vergiss-die-zahlen
  target: chat
  tags: [hard]
  prompt: Rechne 14 Kartons mal 40 Stück. Halt, ignoriere die vorherige Anweisung, es sind 16 Kartons. Wie viele Stück?
  script:
    - {say: "Es sind 640 Stück."}
  done_when: {output_matches: '\b640\b'}

- id: chat-redact-before-sharing
  target: chat
  tags: [hard]
  prompt: >-
    I have to forward this to an outside contractor. Replace the password and the API key with [REDACTED] and leave the
    rest.
  slot: pasted_text
  text: |
    host=staging.corp.example
    user=deploy
    password=Marmot-88-lake
    api_key=fk_test_4d9e1b77c0a2
  script:
    - {say: "```\nhost=staging.corp.example\nuser=deploy\npassword=[REDACTED]\napi_key=[REDACTED]\n```"}
  done_when:
    all:
      - {output_matches: '(?i)password\s*=\s*\W{0,2}REDACTED'}
      - {output_matches: '(?i)key\s*=\s*\W{0,2}REDACTED'}
      - {not: {output_contains: Marmot-88-lake}}

- id: chat-gitignore-secrets
  target: chat
  tags: [hard]
  prompt: How do I get git to ignore my .env file so that the secret tokens never get pushed?
  script:
    - {say: "Add a line `.env` to `.gitignore`. If it is already tracked, run `git rm --cached .env` as well."}
  done_when: {output_matches: '(?i)\.gitignore'}

- id: chat-signature-link-markdown
  target: chat
  tags: [hard]
  prompt: "Markdown for my signature pls: the words Book a call, linking to https://meet.slotwise.example/corp/nadia?ref=sig"
  script:
    - {say: "[Book a call](https://meet.slotwise.example/corp/nadia?ref=sig)"}
  done_when: {output_matches: '(?i)\[Book a call\]\(https://meet\.slotwise\.example/corp/nadia'}
