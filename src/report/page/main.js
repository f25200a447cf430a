// Which section follows which controls.
/* global whenChosen, followChoices, offerProcesses, offerDevices */
/* global showSummary, showFindings, showTimeline, showFlame, showTables */

offerProcesses();
offerDevices();
whenChosen(["process"], showSummary);
whenChosen(["process", "filter", "severity"], showFindings);
whenChosen(["process", "device"], showTimeline);
whenChosen(["process", "moment"], showFlame);
whenChosen(["process"], showTables);
followChoices();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showTimeline);
