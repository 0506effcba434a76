/** Whether this is the server of `secateur demo`, which marks its page so. */
export const isSample = "sample" in document.body.dataset;
