# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up example: the models, the vendor, the prices and the run data are all invented.
version: 1
title: "Support replies: one draft, best of four, or a vendor?"
workflow:
  receiver: A support agent who sends the reply
  delivers: answer-or-abstention
  tasks_per_month: 50000
  task_name: ticket
success:
  criterion: Every factual claim matches the account record
  scored_by: Field-by-field check, version 3
  grader: code
  ambiguous: Partial answers and timeouts fail
runs: drafts.csv
arms:
  one-shot:
    n: 1
    conditions: {model: alder-2, prompt: v3, temperature: 0.7}
    offer: alder
  ranked-4:
    n: 4
    conditions: {model: alder-2, prompt: v3, temperature: 0.7}
    stopping: Wait for all four, 7 s at most
    selector:
      rule: highest-score
      column: ranker_score
      threshold: 0.4
      by: model
      signal: Ranker v3, which sees the ticket and the drafts
      label_access: none
    offer: alder
  cedar:
    runs: cedar.csv
    n: 1
    conditions: Vendor pilot, default settings
    selector: {rule: recorded, signal: The vendor's own hand-over, label_access: none}
    offer: cedar
    claim: {metric: delivered, value: 93%, source: Sales deck}
offers:
  alder:
    tokens:
      - {where: {model: alder-2}, input: 2, cached: 0.20, output: 8}
      - {where: {model: alder-mini}, input: 0.40, output: 1.60}
  cedar:
    lines: [{each: call, where: {vendor_outcome: resolved}, price: 0.30}]
    minimum: 49.50
budget:
  currency: USD
  goal: lowest-charge-per-pass
  min_success: 80%
  max_charge_per_pass: 0.10
  max_seconds: 8
  failure_cost: 4
uncertainty:
  confidence: 95%
  tasks: 400
  workload: December tickets, sampled at random
  limitations: English only. Every name and figure in this example is made up
decision:
  choice: ranked-4
  reason: A wrong reply costs about $4 of agent time
  approvers: [Engineering owner, Budget owner]
  date: 2027-01-04
