"""A published study as a CDS Hooks service, inside the patient record."""
