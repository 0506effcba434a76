// What the server has marked on its page.

/** It is that of `secateur demo`. */
export const isSample = "sample" in document.body.dataset;
export const hasSignOn = "signOn" in document.body.dataset;
