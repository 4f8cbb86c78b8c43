title: The time to compile doubles with each character of `maxLength`
known: []
versions: 0.2.14
severity: default
default_path: true
reached_by: >-
  Any schema that bounds a string's length, through `Index`.
rating: fix
text: >-
  Building the index for a `maxLength` of 14 takes many times as long as for 8, where the automaton
  is not twice the size. Generated schemas keep their lengths short for this engine, so a check
  meets it only with your own schema, as a hang.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    import time


    def seconds(length):
        started = time.process_time()
        allows({"type": "string", "maxLength": length}, b'""')
        return time.process_time() - started


    print(seconds(14) > 20 * seconds(8))  # -> True
