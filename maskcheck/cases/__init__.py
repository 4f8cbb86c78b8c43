"""Cases: plain frozen data that is generated, shrunk, sent to workers, stored and replayed."""
