"""Compare word use between two corpora, and plot it. Usage: python compare_corpora.py OLD NEW"""

import sys

import nearsay

old, new = (nearsay.train(corpus) for corpus in sys.argv[1:3])
for shift in nearsay.drift(old, new, topn=10):
    print(f"{shift.word} ({shift.drift:.2f}): {shift.before[:3]} -> {shift.after[:3]}")
nearsay.plot(new, "drift.html", old=old)
