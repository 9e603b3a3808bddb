"""Multi-Step Learning (Wang, Shi, Ó Foghlú and Robson, KDIR 2010): classifiers that follow drift.

`classifier.Classifier` is the interface, and `state` stores it.
"""
