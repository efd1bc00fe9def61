package dev.millrace.loaders;

/** Whether some ranks may have no batches while others have some. */
public enum EmptyRanks {
    REFUSE,
    ALLOW
}
