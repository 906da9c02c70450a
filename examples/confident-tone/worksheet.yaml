# yaml-language-server: $schema=../../schemas/worksheet.schema.json
# A made-up example of the trap: eight varied answers hold a pass far more often than one careful
# answer does, and make a worse product, because the selector prefers a confident tone.
version: 1
title: "Policy questions: one careful answer, or the surest of eight?"
workflow:
  receiver: An employee who asked the question
  delivers: answer
  task_name: question
success:
  criterion: The answer agrees with the policy handbook
  scored_by: Comparison with a reference answer
  grader: code
runs: answers.csv
arms:
  careful:
    n: 1
    system: careful
    conditions: {model: alder-2, temperature: 0}
  surest-of-8:
    n: 8
    system: varied
    conditions: {model: alder-2, temperature: 1}
    selector:
      rule: highest-score
      column: confidence
      by: model
      signal: A judge that rates how sure each answer sounds
      label_access: none
    claim: {metric: delivered, value: 99%, source: Project demo}
budget:
  failure_cost: 2
uncertainty:
  tasks: 200
  workload: Made-up policy questions
  limitations: Every name and figure in this example is made up
decision:
  choice: careful
  reason: The demo counted any right answer among the eight, and nobody receives that
  date: 2027-01-04
