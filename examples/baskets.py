"""Learn item vectors from shopping baskets, and recommend with them.

Usage: python baskets.py BASKETS.csv ITEM...   (one basket a row, with no header)
"""

import sys

import nearsay

path, *basket = sys.argv[1:]
model = nearsay.train(path, context="basket", dim=32)

print("Similar items:", [item for item, _ in model.vectors.most_similar(basket, topn=3)])

# Vectors find items that are bought in the same company. The counts say what is bought together.
matrix, items, _ = nearsay.context_matrix(model)
together = matrix[[items.index(item) for item in basket]].sum(axis=0)
print("Often bought with:", [items[i] for i in (-together).argsort() if items[i] not in basket][:3])
