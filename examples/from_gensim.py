"""A typical gensim script, moved over. Usage: python from_gensim.py CORPUS.txt WORD"""

import sys

import nearsay

corpus, word = sys.argv[1:]

# model = Word2Vec(LineSentence(corpus), vector_size=100, min_count=5, workers=4)
model = nearsay.train(corpus, dim=100, min_count=5)
wv = model.wv

neighbours = wv.most_similar(word, topn=5)
print(neighbours)
print(wv.similarity(word, neighbours[0][0]), wv[word].shape, word in wv, len(wv))

model.save("word2vec.nearsay")
wv.save_word2vec_format("vectors.bin", binary=True)
wv = nearsay.load_vectors("vectors.bin")  # KeyedVectors.load_word2vec_format("vectors.bin", binary=True)
print(wv.doesnt_match([word, neighbours[0][0], wv.index_to_key[-1]]))
