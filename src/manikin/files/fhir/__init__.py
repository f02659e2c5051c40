"""FHIR R4 resources, as NDJSON."""
