# `make site` builds the manual into build/site, and `mkdocs serve` shows it while you write.
site_name: maskcheck
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another host.
  navigation_depth: 3
extra_css: [manual/site.css]
plugins: [search]
# This chooses the pages and writes the menu.
hooks: [manual/hooks.py]

strict: true
validation:
  omitted_files: info
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
