# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up comparison of a token price list, a platform with credit packs, a price per resolution,
# a reserved GPU and a quote with no pilot. Run `worksheet compare` or `render --page offers` on it.
version: 1
title: "Ticket automation: tokens, a platform, per resolution, or our own GPU?"
workflow:
  receiver: The customer who opened the ticket
  tasks_per_month: 20000
  task_name: ticket
success:
  criterion: The ticket is answered correctly and needs no follow-up
  scored_by: Comparison with the recorded resolution
  grader: code
runs: pilots.csv
arms:
  alder-api: {system: alder, offer: alder}
  birch-platform: {system: birch, offer: birch}
  cedar-agent:
    system: cedar
    selector: {rule: recorded, signal: The vendor's own hand-over, label_access: none}
    offer: cedar
  own-gpu: {system: own-gpu, offer: gpu}
  dogwood:
    runs: none
    offer: dogwood
    claim: {metric: delivered, value: 70%, source: Written quote}
offers:
  alder:
    tokens: {input: 3, cached: 0.30, output: 15}
  birch:
    currency: EUR
    lines:
      - {each: month, name: platform fee, price: 400}
      - {each: call, meter: credits, included: 50000, block: 100000, price: 600, per: 100000}
  cedar:
    lines: [{each: call, name: resolutions, where: {vendor_outcome: resolved}, price: 0.45}]
    minimum: 200
  gpu:
    lines:
      - {each: call, name: reserved GPU, meter: gpu_seconds, block: 1300000, price: 1500, per: 1300000}
      - {each: month, name: upkeep, price: 900, internal: true}
  dogwood:
    lines: [{each: task, graduated: [{up_to: 10000, price: 0.25}, {price: 0.15}]}]
budget:
  currency: USD
  exchange: {EUR: 1.10}
  min_success: 65%
uncertainty:
  tasks: 300
  workload: The same made-up tickets in every pilot
  limitations: Every name and figure in this example is made up
decision:
  choice: birch-platform
  reason: The lowest charge per pass at our volume
  date: 2027-01-04
