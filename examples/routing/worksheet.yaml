# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up example for `worksheet search`: three models answered the same 1,000 tickets, and each
# said how sure it was. Today every ticket goes to the largest.
version: 1
title: Which model should sort each ticket?
workflow:
  receiver: The team that gets the ticket
  tasks_per_month: 60000
  today: large
  task_name: ticket
success:
  criterion: The ticket reaches the team that closed it
  scored_by: A script, against the ticket's history
  grader: code
runs: answers.csv
arms:
  large: {system: large}
  medium: {system: medium}
search:
  signals: [confidence]
budget:
  failure_cost: 0.60
uncertainty:
  workload: Made-up tickets
  limitations: Every name and figure in this example is made up
decision:
  choice: further-evaluation
  reason: The medium model is cheaper and the large one passes more, so search for a way to combine them
  date: 2027-01-04
