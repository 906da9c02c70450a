# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up example in which the judge prefers the worse system. The models, the judge's verdicts in
# answers.csv and the checked sample in checked.csv are all invented.
version: 1
title: "Support replies: keep the plain model, or move to the polished one?"
workflow:
  receiver: A customer who wrote in
  delivers: answer
  tasks_per_month: 20000
  task_name: ticket
  today: plain
success:
  criterion: Every factual claim matches the account record
  scored_by: Judge prompt, version 2
  grader: model
runs:
  path: answers.csv
  join: checked.csv
arms:
  plain:
    n: 1
    system: plain
    conditions: {model: alder-2, prompt: v3}
  polished:
    n: 1
    system: polished
    conditions: {model: birch-1, prompt: v3}
budget:
  goal: lowest-total-cost
  failure_cost: 2
uncertainty:
  tasks: 1000
  workload: Made-up tickets
  limitations: Every name, figure and verdict in this example is made up
decision:
  choice: plain
  reason: The judge passes wrong replies that read well
  date: 2027-01-04
