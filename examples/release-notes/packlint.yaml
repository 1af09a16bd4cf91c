version: 1
loading_map: loading-map.yaml

ownership:
  - paths: [.release/changes.json]
    agent: commit-miner
  - paths: [CHANGELOG.md]
    skills: [notes]

red_lines:
  - id: clean-then-commit
    in: [skills/notes/SKILL.md]
    why: The release commit holds the changelog and nothing else.
    ordered: true
    require:
      - run: git status --porcelain
      - call: commit-miner
      - write: CHANGELOG.md
      - run: git commit
  - id: never-publish
    in: [skills/**, agents/**]
    forbid:
      - run: git push

tokens:
  budgets:
    skills: {notes: 300}
    agents: {commit-miner: 200}
