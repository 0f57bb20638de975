"""Copy number: what VAF a variant has when a given share of cells descend from its clone.

    VAF = (multiplicity x prevalence + purity x change) / the site's copies in an average cell

The prevalence counts every cell of the clone, whether or not it still carries the variant: Satas et
al. 2021 call that the descendant cell fraction. The change is the copies of the variant that an
average tumor cell has gained or lost since. `sites` has the copies, `readings` the multiplicities
and changes that they allow, and `purity` the tumor's share of each sample. `doubt` says when the
copies cannot be trusted. `log_ratios` makes copies from ratios, and `allele_loss` serves a panel
that has none.
"""
