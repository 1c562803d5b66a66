repos:
  - repo: local
    hooks:
      - id: hetero-iac-validate
        name: hetero-iac validate
        entry: hetero-iac validate --changed --locked
        language: system  # the hetero-iac on PATH
        files: (?i)\.(ya?ml|json|csv|tsv|lock)$
        require_serial: true
