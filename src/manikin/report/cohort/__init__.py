"""The review page, and the reports and data card of a cohort."""
