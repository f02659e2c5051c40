"""DICOM, PNG and JPEG files: their headers, their metadata and the text in their pixels."""
