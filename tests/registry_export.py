"""A small export of invented patients, whose tables and notes speak of the same people."""

PATIENTS = """\
patient_id,mrn,first_name,last_name,dob,sex,age,nhs_number,address,city,postcode,phone,email,gp,race,smoker
1001,H4471920,Imelda,Whitlock,1950-03-12,F,73,943 476 5919,14 Larch Close,Reading,RG1 4QT,07700 900123,iw@example.com,Dr Amin Patel,White,No
1002,H4471921,Will,Brown,1929-11-02,M,94,401 023 2137,3 Mill Lane,Leeds,LS6 2AB,0113 496 0001,wb@example.com,Dr Amin Patel,Black,ask Gwendolyn Price
1003,H4471922,Chidi,Parkinson,1988-07-30,M,35,450 557 7104,9 Rope Walk,Bath,BA1 1AA,07700 900456,cp@example.com,Dr Suki Lindqvist,Asian,Yes
"""  # noqa: E501
VISITS = """\
visit_id,patient_id,visit_date,sbp,comment
V001,1001,13/04/2023,140,Imelda attended with her son. Seen by Dr Patel on 05/04/2023.
V002,1001,02/05/2023,132,mrs whitlock is better; call 07700900123
V003,1002,20/06/2023,150,Will has brown sputum. He will see us in 2/52. Mr Brown is 94 years old.
V004,1003,01/07/2023,118,Mr Parkinson has Parkinson's disease and a Foley catheter.
"""
LABS = """\
visit_id,taken,test,value
V001,2023-04-14,Hb,120
V003,2023-06-21,Na,139
V004,2023-07-02,K,4.1
"""
LETTER = (
    "Re: WHITLOCK, Imelda  DOB 12/03/1950  Hosp No H4471920\r\n"
    "Imelda was admitted to Royal Berkshire Hospital on 2023-04-13 from 14 Larch Close, Reading "
    "RG1 4QT. Mrs Whitlok takes metformin 500 mg BD.\r\n"
)
MESSAGE = (
    '{"patient_id": 1002, "text": "Will Brown was seen on 2023-06-20.", "urgent": true, '
    '"author": {"name": "Ann Okoro"}, "tags": ["copd", "call 0113 496 0001"], "score": 7}\n'
)
SECRETS = [
    "Imelda",
    "Whitlock",
    "Whitlok",
    "Chidi",
    "H4471920",
    "H4471921",
    "H4471922",
    "Larch",
    "RG1 4QT",
    "LS6 2AB",
    "Leeds",
    "Berkshire",
    "Gwendolyn",
    "Okoro",
    "Lindqvist",
    "iw@example",
    "1950-03-12",
    "12/03/1950",
    "2023-04-13",
    "13/04/2023",
    "1929-11-02",
    "943 476 5919",
    "07700 900123",
    "07700900123",
    "496 0001",
    "Will Brown",
    "Will has",
]
KEY = "a key that the tests share"


def write_export(folder):
    """Gives the input folder and the key file."""
    files = {
        "patients.csv": PATIENTS,
        "visits.csv": VISITS,
        "labs.csv": LABS,
        "messages.jsonl": MESSAGE,
        "notes/H4471920_letter_2023-04-13.txt": LETTER,
        "Parkinson_Chidi/call.txt": "chidi rang on 2023-07-01. plan: bloods\n",
    }
    for name, text in files.items():
        path = folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    (folder / "study.key").write_text(KEY)
    return folder / "in", folder / "study.key"
