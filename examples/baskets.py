"""Recommend products from a shop's export, which has a row for each item of each invoice.

Usage: python baskets.py ORDERS.csv STOCK_CODE...   (with the columns InvoiceNo, StockCode and Description)
"""

import csv
import sys
from collections import Counter

import nearsay

path, *basket = sys.argv[1:]
model = nearsay.train(path, context="basket", basket="InvoiceNo", field="StockCode")

with open(path, encoding="utf-8-sig", newline="") as file:
    seen = Counter((row["StockCode"], row["Description"]) for row in csv.DictReader(file))
# Some rows hold a note, such as "damaged", so an item's name is its most common description.
names = {item: name for (item, name), _ in reversed(seen.most_common())}

print("To go with", " and ".join(names.get(item, item) for item in basket))
for item, score in nearsay.recommend(model, basket, topn=5):
    print(f"  {score:.3f}  {item}  {names.get(item, '')}")
