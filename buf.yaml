version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    - SERVICE_SUFFIX  # The public service is tagbank.v1.Annotator.
  ignore_only:
    ENUM_VALUE_PREFIX:
      - proto/google  # Google chose these names.
breaking:
  use:
    - FILE
