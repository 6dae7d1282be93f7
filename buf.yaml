version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    - SERVICE_SUFFIX  # The public service is tagbank.v1.Annotator.
breaking:
  use:
    - FILE
