# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A pilot of two vendors, and a later month in march.csv. Every name and figure is made up.
# Render page.pdf, then run: worksheet recheck page.pdf march.csv --graded sample --invoice 2280
version: 1
title: Which support agent for the next year?
workflow:
  receiver: The customer who opened the ticket
  task_name: ticket
  tasks_per_month: 2000
  months: 12
  today: People
success:
  criterion: The problem is solved, and the ticket is not reopened in seven days
  scored_by: Our support leads, who read each ticket
  grader: people
runs: pilot.csv
arms:
  Finch: {system: finch, offer: finch, pilot_offer: trial, assume: {pass_rate: 78%, billable_share: 85%}}
  Zenith: {system: zenith, offer: zenith, pilot_offer: trial, assume: {pass_rate: 62%}}
  People: {runs: none, offer: people, assume: {pass_rate: 100%}}
offers:
  finch: {lines: [{each: month, name: platform, price: 300}, {each: resolution, price: 0.99}]}
  zenith: {lines: [{each: once, name: set-up, price: 3000}, {each: task, price: 0.60}]}
  people: {lines: [{each: task, price: 6, internal: true}]}
  trial: {lines: [{each: task, price: 0.25}]}
budget: {failure_cost: 6, min_success: 65%}
uncertainty: {workload: Made-up tickets from one month, grading_cost: 0.25}
decision:
  choice: Finch
  reason: It costs the least once our own time on failed tickets is counted
  approvers: [Head of support, Finance director]
  date: 2027-01-04
