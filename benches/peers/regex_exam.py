"""The plainest exam grader: load both files, apply one regular expression, print the accuracy.

Usage: regex_exam.py QUESTIONS.json REPLIES.jsonl
"""

import json
import re
import sys

ANSWER = re.compile(r"答案\W*[是为]?\W*([A-F]+)")


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        keys = {row["id"]: row["answer"] for row in json.load(file)}
    right = 0
    with open(sys.argv[2], encoding="utf-8") as file:
        for line in file:
            row = json.loads(line)
            found = ANSWER.search(row["answer"])
            right += found is not None and found[1] == keys[row["id"]]
    print(right / len(keys))


if __name__ == "__main__":
    main()
