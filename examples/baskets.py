"""Recommend products from a shop's export, which has a row for each item of each invoice.

Usage: python baskets.py ORDERS.csv STOCK_CODE...   (with the columns InvoiceNo, StockCode and Description)
"""

import csv
import sys

import nearsay

path, *basket = sys.argv[1:]
model = nearsay.train(path, context="basket", basket="InvoiceNo", field="StockCode")

with open(path, encoding="utf-8-sig", newline="") as file:
    names = {row["StockCode"]: row["Description"] for row in csv.DictReader(file) if row["Description"]}

print("To go with", " and ".join(names.get(item, item) for item in basket))
for item, score in nearsay.recommend(model, basket, topn=5):
    print(f"  {score:.3f}  {item}  {names.get(item, '')}")
