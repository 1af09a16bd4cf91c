version: 1
skills:
  notes:
    - file: skills/notes/references/style.md
      step: Step 4
      when: always
      mode: section
      sections: [Wording]
    - file: skills/notes/references/style.md
      step: Step 5
      when: a change is breaking
      mode: section
      sections: [Upgrade steps]
