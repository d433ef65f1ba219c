load_from:
  - python_module:
      module_name: solar_pipeline.definitions
      attribute: defs
      location_name: solar_pipeline
