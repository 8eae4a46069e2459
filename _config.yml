title: "mdnb: one scene, two depths"
author: The mdnb contributors
copyright: "2026"
only_build_toc_files: true
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: "off" # `mdnb build` executes them with papermill first

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false # it would turn numfig back on

launch_buttons:
  notebook_interface: ""
  binderhub_url: ""

html:
  favicon: book/_static/favicon.svg

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, mdnb_tools.site.extension, mdnb_tools.cli.manual]
  config:
    autodoc_typehints: none
    bibtex_reference_style: author_year
    html_static_path: [book/_static]
    html_context: {default_mode: auto}
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    html_use_index: false
    html_domain_indices: false
    html_math_renderer: mathml
    html_theme_options:
      navbar_persistent: [] # or an empty top bar takes over the phone's menu button
    myst_dmath_allow_space: false # so that two dollar signs in a sentence stay text
    myst_heading_anchors: 3
    numfig: false # a figure's number in the text is always the paper's
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
