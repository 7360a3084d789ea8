- id: crumbs-check
  name: keep sensitive Crumbtrail records out of git
  entry: crumbs check --staged
  language: system
  files: ^\.crumbs/
  pass_filenames: false
