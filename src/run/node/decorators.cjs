// The helpers that compiled decorators call.
'use strict';

/**
 * Calls a standard decorator as if it were a legacy one.
 * @param {Function} decorator
 * @param {any} target
 * @param {string | undefined} name
 * @param {any} descriptor
 */
function standard(decorator, target, name, descriptor) {
  const isStatic = typeof target === 'function';
  const context = { name: name ?? target.name, static: isStatic, private: false, metadata: {}, addInitializer() {} };
  if (name === undefined) return decorator(descriptor, { ...context, kind: 'class' });
  const [kind, slot] = descriptor?.get ? ['getter', 'get'] : descriptor?.value ? ['method', 'value'] : ['field', ''];
  const replacement = decorator(descriptor?.[slot], { ...context, kind });
  if (replacement && !slot) throw new Error('standard decorators that initialise a field are not supported');
  return replacement && { ...descriptor, [slot]: replacement };
}

/** @param {boolean} isLegacy */
function helpers(isLegacy) {
  return {
    /** @type {(decorators: Function[], target: any, name?: string, descriptor?: any) => unknown} */
    decorate(decorators, target, name, descriptor) {
      let result = name === undefined ? target : descriptor === null ? Object.getOwnPropertyDescriptor(target, name) : descriptor;
      for (const decorator of decorators.filter(Boolean).reverse()) {
        if (!isLegacy) result = standard(decorator, target, name, result) ?? result;
        else result = (name === undefined ? decorator(result) : decorator(target, name, result)) || result;
      }
      if (name !== undefined && result) Object.defineProperty(target, name, result);
      return result;
    },
    /** @type {(index: number, decorator: Function) => Function} */
    decorateParam: (index, decorator) => (/** @type {any} */ target, /** @type {any} */ name) => void decorator(target, name, index),
  };
}

module.exports = { helpers };
