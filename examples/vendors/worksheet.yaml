# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up contract for 24 months: three vendors, piloted on the same tickets, against our own people.
# Run `worksheet render` on it for the page to sign, or `worksheet compare` for the bills.
version: 1
title: Which support agent for the next two years?
workflow:
  receiver: The customer who opened the ticket
  task_name: ticket
  tasks_per_month: 6000
  growth: 2%
  months: 24
  today: People
success:
  criterion: Resolved, and not reopened in seven days
  scored_by: The help desk's own records
  grader: code
runs: pilots.csv
arms:
  Alder: {system: alder, offer: alder, pilot_offer: trial}
  Birch: {system: birch, offer: birch, pilot_offer: trial}
  Cedar: {system: cedar, offer: cedar, pilot_offer: trial}
  People: {runs: none, offer: people, assume: {pass_rate: 100%}}
offers:
  alder:
    lines:
      - {each: once, name: set-up, price: 25000}
      - {each: month, name: platform, price: 2500}
      - {each: task, name: tickets, price: 0.55}
  birch:
    yearly_increase: 5%
    lines:
      - {each: once, name: set-up, price: 15000}
      - {each: year, name: prepaid pool, price: 48000}
      - {each: resolution, name: overage, included: 60000, period: year, price: 1.50}
  cedar:
    yearly_minimum: 60000
    lines:
      - {each: resolution, name: resolutions, price: 0.99}
  trial:                # what a pilot costs with any vendor, our checking included
    lines:
      - {each: task, price: 4}
  people:
    lines:
      - {each: task, name: our time, price: 6, internal: true}
budget:
  failure_cost: 6       # our people take each ticket that is not resolved
  min_success: 65%
uncertainty:
  tasks: 300
  workload: Random tickets from one month
  limitations: Every name and figure is made up
decision:
  choice: Alder
  reason: The lowest expected cost, and a bill that does not depend on the vendor's own count
  approvers: [Head of procurement, Finance director]
  date: 2027-01-04
